"""Parsing an R file, including a workspace in which fitted models sit beside the data."""

import io
import warnings
from typing import Any

from rdata.parser import DEFAULT_ALTREP_MAP, RData, RObject, RObjectType, parse_data
from rdata.parser._parser import BYTECODE_SPECIAL_SET, parse_r_object_info
from rdata.parser._xdr import ParserXDR

# Kinds of object that the library doesn't know. A glm's family holds the first two.
_UNBOUND_VALUE, _BASE_NAMESPACE, _PACKAGE, _RAW = 252, 250, 248, 24
_NULL, _HAS_ATTRIBUTES = 254, 1 << 9


def parse_r(data: bytes) -> RData:
    """The tree of objects in an uncompressed .RData or .rds file."""
    is_workspace = data.startswith(b"RD")
    body = memoryview(data)[len(b"RDX3\n") * is_workspace :]
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # about other objects
        if bytes(body[:2]) != b"X\n":  # saved with ascii = TRUE or xdr = FALSE
            return parse_data(data, extension=".rda" if is_workspace else ".rds")
        parser = _Parser(body[2:], expand_altrep=True, altrep_constructor_dict=DEFAULT_ALTREP_MAP)
        return parser.parse_all()


class _Parser(ParserXDR):
    """Steps over the unknown kinds of object, none of which can be a table."""

    def parse_int(self) -> int:
        return int.from_bytes(self.parse_string(4), signed=True)

    def parse_string(self, length: int) -> bytes:
        if len(data := self.file.read(length)) != length:
            raise EOFError("its end is missing")
        return data

    def parse_R_object(
        self, reference_list: Any = None, bytecode_rep_list: Any = None, info_int: Any = None
    ) -> RObject:
        references = [] if reference_list is None else reference_list
        flags = self.parse_int()
        kind = flags & 0xFF
        is_unknown = kind in (_UNBOUND_VALUE, _BASE_NAMESPACE, _PACKAGE, _RAW)
        if not is_unknown or (
            info_int is not None and RObjectType(info_int) in BYTECODE_SPECIAL_SET
        ):
            self.file.seek(-4, io.SEEK_CUR)
            return super().parse_R_object(references, bytecode_rep_list, info_int)
        nothing = RObject(parse_r_object_info(_NULL), None, None, None)
        if kind == _RAW:
            self.file.seek(self.parse_int(), io.SEEK_CUR)
            if flags & _HAS_ATTRIBUTES:
                self.parse_R_object(references, bytecode_rep_list)
        elif kind == _PACKAGE:
            self.parse_int()
            for _ in range(self.parse_int()):
                self.parse_R_object(references, bytecode_rep_list)
            references.append(nothing)
        return nothing
