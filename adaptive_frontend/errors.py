"""Errors as users should read them."""


def explain(error: BaseException) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, MemoryError):
        return "there is not enough memory for this"
    return str(error) if isinstance(error, ValueError | OSError) else f"{type(error).__name__}: {error}"
