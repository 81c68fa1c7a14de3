"""The ops that have a shape rule, a Vjp rule and a lowering of their own."""
