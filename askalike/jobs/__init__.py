"""Work that outlasts a request.

`journal` keeps each job in its collection's store, `kinds` says what each does, and `backlog`
accepts and runs them. `threads` and `celery_app` only carry the word that there is work.
"""
