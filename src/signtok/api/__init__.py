"""The public functions, one for each command. `signtok` exports them."""
