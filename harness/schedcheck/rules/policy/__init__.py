"""What a subject's own policy adds to the rules. Nothing outside this package interprets one.

nodes       the nodes that it keeps a pod off
queues      how much the pods of one queue may hold
protected   the pods that it may not evict, or need not
evictions   the reasons for which it may evict
ruled_out   whether the policy alone keeps a pod from where a step wants it
"""
