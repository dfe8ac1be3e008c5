"""What users' programs and stacks rely on. A failure here means that a change would break or restart them.

The files in this folder record a release. Add new ones beside them, and never write them again.
"""
