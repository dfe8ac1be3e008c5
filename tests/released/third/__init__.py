"""What the third release adds to the promises: render version 3, and the fields and records that came with it."""
