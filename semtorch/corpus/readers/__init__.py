"""One reader for each format. A reader takes an open file and the settings, and yields its records."""

from semtorch.corpus.readers.conllu import read_conllu
from semtorch.corpus.readers.json_files import read_json, read_jsonl
from semtorch.corpus.readers.pages import read_page
from semtorch.corpus.readers.records import read_text
from semtorch.corpus.readers.tables import read_csv, read_excel, read_parquet
from semtorch.corpus.readers.xml_files import read_sogou, read_xml

READERS = {
    "text": read_text,
    "csv": read_csv,
    "excel": read_excel,
    "parquet": read_parquet,
    "json": read_json,
    "jsonl": read_jsonl,
    "xml": read_xml,
    "sogou": read_sogou,
    "html": read_page,
    "conllu": read_conllu,
}
FORMAT_OF_SUFFIX = {
    ".txt": "text",
    ".csv": "csv",
    ".tsv": "csv",
    ".xlsx": "excel",
    ".xls": "excel",
    ".parquet": "parquet",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".xml": "xml",
    ".html": "html",
    ".htm": "html",
    ".shtml": "html",
    ".conllu": "conllu",
}
