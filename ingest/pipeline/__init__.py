"""The runners of the stages. Each takes a lease, and can be stopped anywhere and run again."""
