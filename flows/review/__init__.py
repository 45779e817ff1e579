"""The review app: the output folder on the web, with pages to decide in. It needs no Prefect."""
