"""Bytes to text, in the encodings that English and Chinese files are saved in."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Self

from indexer.readers.sources import Input
from mappings import limits
from mappings.errors import InputError, LimitError

_MARKS = {  # UTF-32 comes first, because its little-endian mark begins with UTF-16's.
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_USUAL_NAMES = {"gb18030": "GBK", "cp1252": "Windows-1252"}
_CANDIDATES = ["gb18030", "cp1252", "big5", "cp932", "cp949", "cp1251"]
_SAMPLE_BYTES = 1 << 16
_ENOUGH_TO_DETECT = 400  # Bytes beyond ASCII: some fifteen Chinese questions.


@dataclass(frozen=True, slots=True)
class Text:
    """An input as text, with `\\n` for every kind of line end."""

    input: Input
    encoding: str

    @classmethod
    def of(cls, input: Input, encoding: str | None) -> Self:
        if encoding is None:
            return cls(input, _encoding_of(input))
        try:
            "".encode(encoding)
        except (LookupError, ValueError) as error:
            raise InputError(f"--encoding {encoding}: unknown; try utf-8, gbk or cp1252") from error
        return cls(input, codecs.lookup(encoding).name)

    @property
    def name(self) -> str:
        return self.input.name

    def described(self, format: str) -> str:
        return f"{format} in {_USUAL_NAMES.get(self.encoding, self.encoding.upper())}"

    def place(self, line: int) -> str:
        return f"{self.input.name}, line {line}"

    def head(self) -> str:
        """Enough of the start to tell the format by."""
        with self._open() as stream:
            return stream.read(_SAMPLE_BYTES).lstrip("\ufeff")

    def whole(self) -> str:
        self.input.check_size(limits.DOCUMENT_BYTES)
        with self._open() as stream:
            return stream.read().lstrip("\ufeff")

    def unfenced(self) -> str:
        """The whole, less a code fence that was copied with it. Lines keep their numbers."""
        whole = self.whole()
        fenced = re.fullmatch(r"(\s*)```\w*(\n.*\n)```\s*", whole, re.DOTALL)
        return fenced[1] + fenced[2] if fenced else whole

    def lines(self) -> Iterator[str]:
        with self._open() as stream:
            while line := stream.readline(limits.LINE_CHARACTERS + 1):
                if len(line) > limits.LINE_CHARACTERS:
                    raise LimitError(
                        f"{self.name} has a line of over {limits.LINE_CHARACTERS:,} characters"
                    )
                yield line.lstrip("\ufeff")  # Files that were joined have a mark at each seam.

    @contextmanager
    def _open(self) -> Iterator[IO[str]]:
        try:
            with self.input.open() as stream, io.TextIOWrapper(stream, self.encoding) as text:
                yield text
        except UnicodeError as error:
            raise _undecodable(self.input, self.encoding, "name the right one") from error


def _encoding_of(input: Input) -> str:
    head = input.head(_SAMPLE_BYTES)
    for mark, encoding in _MARKS.items():
        if head.startswith(mark):
            return encoding
    if b"\0" in head and (wide := _unmarked_utf16(input, head)):
        return wide
    if _bad_line(input, "utf-8") is None:
        return "gb18030" if _is_gbk_that_passes_for_utf8(head) else "utf-8"
    return _legacy_encoding(input)


def _unmarked_utf16(input: Input, head: bytes) -> str | None:
    if not re.search(rb"[\x01-\x08\x0e-\x1a]|\0[\n\r]|[\n\r]\0|\0.\0.\0", head):
        return None  # Text with a stray NUL, as fixed-width exports leave.
    from charset_normalizer import from_bytes

    best = from_bytes(head, cp_isolation=["utf_8", "utf_16_le", "utf_16_be"]).best()
    if best is None:
        raise InputError(f"{input.name} is not text or a workbook; if it is text, give --encoding")
    return None if best.encoding == "utf_8" else codecs.lookup(best.encoding).name


def _legacy_encoding(input: Input) -> str:
    """GBK or Windows-1252 where the bytes spell words in just one; else the detector's choice.

    On a line or two the detector takes GBK for Big5 or Korean, so there it only words the refusal.
    """
    from charset_normalizer import from_bytes

    sample = _lines_beyond_ascii(input)
    fits = [
        encoding
        for encoding, reads_well in (("gb18030", _is_chinese), ("cp1252", _is_western))
        if reads_well(sample.decode(encoding, "replace"))
    ]
    if len(fits) == 1:
        return fits[0]
    likely = [match.encoding for match in from_bytes(sample, cp_isolation=_CANDIDATES)]
    is_long = sum(byte > 0x7F for byte in sample) >= _ENOUGH_TO_DETECT
    if is_long and likely[:1] in (["gb18030"], ["big5"]):
        return likely[0]
    likely = fits or likely[:3]
    advice = f"it may be {' or '.join(likely)}: say which" if likely else "name its encoding"
    raise _undecodable(input, "utf-8", advice)


def _is_chinese(text: str) -> bool:
    """What is not ASCII is nearly all in GB2312, and half among its 3,755 everyday characters."""
    # A Western word's accents also decode as GBK, but as one character stuck to Latin letters.
    if "\ufffd" in text or not re.search(r"(?<![A-Za-z])[^\0-\x7f](?![A-Za-z])", text):
        return False
    codes = [character.encode("gb2312", "ignore") for character in text if not character.isascii()]
    everyday = sum(b"\xb0" <= code < b"\xd8" for code in codes)
    usual = sum(b"\xa1" <= code < b"\xa4" or code >= b"\xb0" for code in codes)
    return usual >= 0.9 * len(codes) and 2 * everyday >= len(codes)


def _is_western(text: str) -> bool:
    """Accents and symbols come in ones and twos, and none is a piece of UTF-8."""
    if re.search("\ufffd|[ÂÃ][\xa0-\xbf]|â€", text):
        return False
    runs = re.findall(r"[^\0-\x7f]+", re.sub("[\xa0‘’“”–—…•]", " ", text))
    in_words = re.findall(r"[A-Za-z][^\0-\x7f]{2}(?![^\0-\x7f])", text)
    capitals_inside = re.findall("[a-z][À-ÖØ-ÞŠŽŒ]", text)
    sound = sum(len(run) == 1 for run in runs) + 2 * len(in_words) - len(capitals_inside)
    return sound >= 0.75 * sum(map(len, runs))


def _is_gbk_that_passes_for_utf8(head: bytes) -> bool:
    """为什么 in GBK is also valid UTF-8, where it reads Ϊʲô: a word of no one alphabet."""
    text = head.decode(errors="ignore")
    if not re.search("[\u0250-\u02ff][\xc0-\u024f]|[\u0370-\u07ff][\xc0-\u02ff]", text):
        return False
    is_short = len(head) < _SAMPLE_BYTES and max(text) < "\u0800"
    return is_short and _is_chinese(head.decode("gb18030", "replace"))


def _lines_beyond_ascii(input: Input) -> bytes:
    sample = bytearray()
    with input.open() as stream:
        while len(sample) < _SAMPLE_BYTES and (line := stream.readline(_SAMPLE_BYTES)):
            if len(line) == _SAMPLE_BYTES:
                # Read on to a byte that ends a character in any encoding.
                while (byte := stream.read(1)) >= b"@" and len(line) < 2 * _SAMPLE_BYTES:
                    line += byte
            if not line.isascii():
                sample += line
    return bytes(sample)


def _bad_line(input: Input, encoding: str) -> int | None:
    decoder, line = codecs.getincrementaldecoder(encoding)(), 1
    try:
        for chunk in input.chunks():
            line += decoder.decode(chunk).count("\n")
        decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        return line + error.object.count(b"\n", 0, error.start)
    except UnicodeError:
        return line
    return None


def _undecodable(input: Input, encoding: str, advice: str) -> InputError:
    place = f"{input.name}, line {_bad_line(input, encoding) or 1}"
    return InputError(f"{place} is not in the encoding {encoding}; {advice} with --encoding")
