"""Tactics for every size and horizon. They are not trusted: the kernel checks what they find."""
