"""The error tree. Each message is one line that names the cause and, where it can, the remedy."""


class AskalikeError(Exception):
    """The root of every error that askalike raises on purpose."""


class InputError(AskalikeError):
    """A file, entry, query, filter or setting cannot be used as given."""


class LimitError(InputError):
    """Input is past one of the limits in `mappings.limits`."""


class NotFoundError(AskalikeError):
    """The collection, entry or generation does not exist."""


class ConflictError(AskalikeError):
    """A write lost to another writer, or would overwrite what is not its own."""


class BusyError(ConflictError):
    """Another process holds the lease for this work."""


class NotReadyError(AskalikeError):
    """This host lacks something that the collection needs, such as its encoder."""


class StoreError(AskalikeError):
    """The store refused or failed a request."""


class StoreUnavailableError(StoreError):
    """The store cannot be reached, or stays overloaded. Trying later may work."""


class FormatError(StoreError):
    """The collection was written by a newer askalike."""
