"""Start a project, and run one."""
