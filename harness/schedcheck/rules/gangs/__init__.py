"""Pods that their scheduler places all together or not at all.

membership  which gang a pod is in, and how many members that needs
fit         whether a gang surely has room, and whether it surely has none
"""
