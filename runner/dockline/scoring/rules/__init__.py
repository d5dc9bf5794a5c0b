"""The rules, one to a module. `dockline.formats.rule_table` lists them."""
