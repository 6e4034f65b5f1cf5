"""The bytes of a model file: a signature, a JSON tree, the tree's arrays, and a SHA-256 digest of all three."""

import hashlib
import json
import math
import os
from typing import Any

import numpy as np

from winnow._jit import Array
from winnow.errors import ModelFileError
from winnow.files import atomic_write
from winnow.limits import require_memory

_SIGNATURE = b"winnow model\n"
_DIGEST_BYTES = 32


def write(path: str | os.PathLike[str], tree: Any) -> None:
    """Write arrays of numbers, JSON's values, tuples, and lists and dicts of these."""
    arrays: list[Array] = []
    header = json.dumps(_flatten(tree, arrays)).encode() + b"\n"
    pieces: list[Any] = [_SIGNATURE, header, *(array.reshape(-1).view(np.uint8) for array in arrays)]
    digest = hashlib.sha256()
    with atomic_write(path) as file:
        for piece in pieces:
            digest.update(piece)
            file.write(piece)
        file.write(digest.digest())


def read(path: str | os.PathLike[str]) -> Any:
    """The tree that was written. Its arrays are read-only views of the file's bytes."""
    with open(path, "rb") as file:
        if file.read(len(_SIGNATURE)) != _SIGNATURE:
            raise ModelFileError(f"{path} is not a winnow model.")
        require_memory(os.fstat(file.fileno()).st_size, f"The model in {path}", "Open it with more memory.")
        content = file.read()
    body, digest = memoryview(content)[:-_DIGEST_BYTES], hashlib.sha256(_SIGNATURE)
    digest.update(body)
    if digest.digest() != content[-_DIGEST_BYTES:]:
        raise ModelFileError(f"{path} is damaged: it has been cut or altered since it was saved.")
    position = content.index(b"\n") + 1

    def revive(node: dict[str, Any]) -> Any:
        nonlocal position
        if node.get("$") == "array":
            dtype = np.dtype(node["dtype"])
            start, position = position, position + math.prod(node["shape"]) * dtype.itemsize
            return np.frombuffer(body[start:position], dtype).reshape(node["shape"])
        return {"tuple": tuple, "dict": dict}[node["$"]](node["items"]) if "$" in node else node

    return json.loads(content[:position], object_hook=revive)


def _flatten(node: Any, arrays: list[Array]) -> Any:
    if isinstance(node, np.ndarray) and node.dtype.kind in "biufc":
        arrays.append(np.ascontiguousarray(node, node.dtype.newbyteorder("<")))
        return {"$": "array", "dtype": arrays[-1].dtype.str, "shape": node.shape}
    if isinstance(node, np.ndarray | np.generic):
        return _flatten(node.tolist(), arrays)
    if isinstance(node, dict):
        if all(isinstance(key, str) and key != "$" for key in node):
            return {key: _flatten(value, arrays) for key, value in node.items()}
        return {"$": "dict", "items": [_flatten(list(item), arrays) for item in node.items()]}
    if isinstance(node, list | tuple):
        items = [_flatten(item, arrays) for item in node]
        return items if isinstance(node, list) else {"$": "tuple", "items": items}
    if node is None or isinstance(node, bool | int | float | str):
        return node
    raise ModelFileError(f"A model file cannot hold {node!r}, a {type(node).__name__}. Use numbers or strings.")
