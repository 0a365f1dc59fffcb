# The same workflow, for those who name this file. Another workflow's `module` may name either.
workflow.include("workflow/Snakefile", overwrite_default_target=True)
