"""What must stay out of everything that a run writes, since people upload and share that.

`fields` knows the private parts of an object, `names` tells a secret by what it is called, and
`redaction` blanks both out of free text.
"""
