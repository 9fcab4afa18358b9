"""A client that is generated from the OpenAPI document compiles, and works. It needs `npm ci`."""

import json
import shutil
import subprocess
from pathlib import Path

from tests.synthetic import jpeg

HERE = Path(__file__).parent
MODULES = HERE.parent.parent / "node_modules"
# The generator calls the API of TypeScript 5, which later releases lack. Its output must suit the latest.
COMPILER = MODULES / "typescript-7/bin/tsc"
GENERATE = """
import { readFileSync, writeFileSync } from "node:fs";
import generate, { astToString } from "openapi-typescript";
import ts from "typescript";

const blob = ts.factory.createTypeReferenceNode("Blob");
const transform = (schema) => (schema.format === "binary" ? blob : undefined);
const types = await generate(readFileSync("openapi.json"), { transform, defaultNonNullable: false });
writeFileSync("resight.d.ts", astToString(types));
"""
RUN = """
import { readFileSync } from "node:fs";
import { addAndFind } from "./example.js";

const picture = new Blob([readFileSync("photo.jpg")]);
console.log(JSON.stringify(await addAndFind(...process.argv.slice(1), picture)));
"""


def test_a_generated_client_adds_and_reads_typed_hits(stack, http, collection, tmp_path):
    assert MODULES.is_dir(), "Run `npm ci` first."

    def node(*arguments):
        ran = subprocess.run(["node", *arguments], cwd=tmp_path, capture_output=True, text=True)
        assert ran.returncode == 0, ran.stdout + ran.stderr
        return ran.stdout

    (tmp_path / "node_modules").symlink_to(MODULES)
    (tmp_path / "package.json").write_text('{"type": "module"}')
    (tmp_path / "openapi.json").write_bytes(http.get("/openapi.json").content)
    (tmp_path / "photo.jpg").write_bytes(jpeg(0))
    shutil.copy(HERE / "typescript" / "example.ts", tmp_path)

    node("--input-type=module", "-e", GENERATE)
    node(COMPILER, "--strict", "--target", "esnext", "--module", "nodenext", "example.ts")
    output = node("--input-type=module", "-e", RUN, "--", stack.url, stack.key, collection.name)
    assert json.loads(output) == [["sku-1"], ["sku-1 copy"]]
