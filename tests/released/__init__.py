"""What users' programs and stacks rely on. A failure here means that a change would break or restart them.

The data files and `components.py` record a release. Add new ones beside them, and never write them again.
The tests that read them follow the code.
"""
