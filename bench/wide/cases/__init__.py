"""One module for each family of cases. Every module here is loaded, and registers its cases with `@case`."""
