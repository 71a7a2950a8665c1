"""The instructions of straight-line Python code, as each version of Python numbers them."""

from collections.abc import Iterator

from core.errors import Refusal

# Minor versions of Python 3; 10 stands for 3.6 to 3.10. "+n" counts the cache words that follow.
VERSIONS = (10, 11, 12, 13, 14, 15)
_TABLE = """
NOP                                      9       9       9      30      27      25
RESUME                                   -     151     151     149     128   128+1
COPY_FREE_VARS                           -     149     149      62      60      58
PUSH_NULL                                -       2       2      34      33      31
EXTENDED_ARG                           144     144     144      71      69      67
LOAD_CONST                             100     100     100      83      82      81
LOAD_SMALL_INT                           -       -       -       -      94      93
LOAD_COMMON_CONSTANT                     -       -       -       -      81      80
LOAD_FAST                              124     124     124      85      84      83
LOAD_FAST_BORROW                         -       -       -       -      86      85
LOAD_DEREF                             136     137     137      84      83      82
LOAD_FAST_LOAD_FAST                      -       -       -      88      89      88
LOAD_FAST_BORROW_LOAD_FAST_BORROW        -       -       -       -      87      86
STORE_FAST                             125     125     125     110     112     111
STORE_FAST_LOAD_FAST                     -       -       -     111     113     112
STORE_FAST_STORE_FAST                    -       -       -     112     114     113
LOAD_GLOBAL                            116   116+5   116+4    91+4    92+4    91+4
LOAD_ATTR                              106   106+4   106+9    82+9    80+9    79+9
IMPORT_NAME                            108     108     108      75      73      72
IMPORT_FROM                            109     109     109      74      72      71
POP_TOP                                  1       1       1      32      31      29
SWAP                                     -      99      99     115     117     116
COPY                                     -     120     120      61      59      57
UNPACK_SEQUENCE                         92    92+1    92+1   117+1   119+1   118+1
BUILD_TUPLE                            102     102     102      52      51      49
BUILD_LIST                             103     103     103      47      46      44
LIST_EXTEND                            162     162     162      81      79      78
BUILD_SLICE                            133     133     133      50      49      47
BINARY_SLICE                             -       -      26       4       1       1
BINARY_OP                                -   122+1   122+1    45+1    44+5    42+5
COMPARE_OP                             107   107+2   107+1    58+1    56+1    54+1
UNARY_NEGATIVE                          11      11      11      42      41      39
UNARY_INVERT                            15      15      15      41      40      38
CALL                                   131   171+4   171+3    53+3    52+3    50+3
CALL_KW                                141       -       -      57    55+3    53+3
RETURN_VALUE                            83      83      83      36      35      33
BINARY_SUBSCR                           25    25+4    25+1     5+1       -       -
KW_NAMES                                 -     172     172       -       -       -
PRECALL                                  -   166+1       -       -       -       -
LOAD_METHOD                            160  160+10       -       -       -       -
UNARY_POSITIVE                          10      10       -       -       -       -
ROT_TWO                                  2       -       -       -       -       -
CALL_METHOD                            161       -       -       -       -       -
"""
# Up to 3.10 each operator has two opcodes, plain and in place. These are BINARY_OP's arguments.
_OPERATORS = {
    23: 0, 64: 1, 26: 2, 16: 4, 20: 5, 22: 6, 66: 7, 19: 8, 24: 10, 27: 11,
    55: 13, 77: 14, 28: 15, 17: 17, 57: 18, 59: 19, 79: 20, 67: 21, 56: 23, 29: 24,
}  # fmt: skip


def _numbering(version: int) -> dict[int, tuple[str, int]]:
    known = {}
    for name, *cells in map(str.split, _TABLE.strip().splitlines()):
        number, _, caches = cells[VERSIONS.index(version)].partition("+")
        if number != "-":
            known[int(number)] = name, int(caches or 0)
    return known


_NUMBERINGS = {version: _numbering(version) for version in VERSIONS}


def instructions(code: bytes, version: int) -> Iterator[tuple[str, int]]:
    """Each name and argument. Code from another version of Python soon fails to fit."""
    at = extension = 0
    while at + 1 < len(code):
        number, argument = code[at], code[at + 1] | extension << 8
        name, caches = _NUMBERINGS[version].get(number, ("", 0))
        if version == 10 and number in _OPERATORS:
            name, argument = "BINARY_OP", _OPERATORS[number]
        at += 2 + 2 * caches
        if not name or any(code[at - 2 * caches : at]) or extension >> 16:
            raise Refusal("its code has branches or loops, or is from a Python before 3.6")
        extension = argument if name == "EXTENDED_ARG" else 0
        yield name, argument
