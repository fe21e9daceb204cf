"""The kinds of target. `kind` has what each must provide, and `tasks` lists them."""
