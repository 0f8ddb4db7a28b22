"""From settings to the tables that kernels run on."""
