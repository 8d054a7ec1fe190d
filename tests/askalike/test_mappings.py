import json

import pytest
import urllib3
from typer.testing import CliRunner

from askalike import Collection, InputError
from askalike.cli import app
from tests.askalike.samples import entries


def _printed(store, *flags):
    command = ["mappings", "--store", str(store), *flags]
    return json.loads(CliRunner().invoke(app, command, catch_exceptions=False).stdout)


def _fields(body):
    return body["mappings"]["properties"]["questions"]["properties"]["fields"]["properties"]


@pytest.mark.parametrize(
    ("flags", "vector"),
    [
        ([], "binary"),
        (["--engine", "opensearch-knn"], "knn_vector"),
        (["--engine", "elasticsearch", "--json"], "dense_vector"),
    ],
)
def test_each_engine_gets_its_own_kind_of_vector(tmp_path, flags, vector):
    fields = _fields(_printed(tmp_path, *flags))
    assert fields["embedding"]["type"] == fields["topics"]["type"] == vector
    assert not list(tmp_path.iterdir())


def test_without_a_collection_the_fields_are_those_of_a_fitted_one(tmp_path):
    faq = Collection(store=tmp_path)
    foreseen = _fields(faq.mappings())
    faq.add(entries(25))
    faq.maintain()
    assert foreseen == _fields(faq.mappings())


def test_the_printed_bodies_make_the_indices_that_askalike_makes(engine_url, collection_name):
    def mapping_of(index):
        (found,) = urllib3.request("GET", f"{engine_url}/{index}/_mapping").json().values()
        return found["mappings"]["properties"]

    Collection(collection_name, store=engine_url).add(entries(1))
    for suffix, flags in {"": [], ".records": ["--records"]}.items():
        body, copy = _printed(engine_url, "-c", collection_name, *flags), collection_name + suffix
        assert urllib3.request("PUT", f"{engine_url}/{copy}", json=body, timeout=60).status == 200
        assert mapping_of(copy) == mapping_of(f"askalike.{collection_name}{suffix}")


def test_an_unknown_engine_is_refused_with_the_choices(tmp_path):
    with pytest.raises(InputError, match="opensearch-knn"):
        _printed(tmp_path, "--engine", "solr")
