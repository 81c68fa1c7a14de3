"""The passes over programs in `pd` ops. Each changes a module in place."""
