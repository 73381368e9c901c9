"""The share of whole stacks in real programs, and whether ringtap's frames are true."""
