// Write Arrow files with apache-arrow and Flechette, and archives with fflate, as a JavaScript producer would.
// Usage: node write.js PACKAGE_DIRECTORY OUTPUT_DIRECTORY

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as flechette from "@uwdata/flechette";
import * as arrow from "apache-arrow";
import * as fflate from "fflate";

const [source, output] = process.argv.slice(2);
const read = (path) => readFileSync(join(source, path));
const save = (name, bytes) => writeFileSync(join(output, name), bytes);

const ids = read("data/chunks.jsonl").toString().trim().split("\n").map((line) => JSON.parse(line).id);
const rows = [
  { record_id: ids[0], vector: [1, 0, 0], language: "en" },
  { record_id: ids[1], vector: [0, 1, 0], language: "zh" },
];
const columns = [
  new arrow.Field("record_id", new arrow.Utf8(), false),
  new arrow.Field("vector", new arrow.FixedSizeList(3, new arrow.Field("item", new arrow.Float32(), true)), false),
];
const language = new arrow.Field("language", new arrow.Dictionary(new arrow.Utf8(), new arrow.Int32()), true);

function arrowFile(fields, ...batches) {
  const schema = new arrow.Schema(fields);
  const recordBatches = batches.map((batch) => {
    const children = fields.map((field) => arrow.vectorFromArray(batch.map((row) => row[field.name]), field.type).data[0]);
    return new arrow.RecordBatch(schema, arrow.makeData({ type: new arrow.Struct(fields), length: batch.length, children }));
  });
  return arrow.tableToIPC(new arrow.Table(schema, recordBatches), "file");
}

save("apache-arrow-one-batch.arrow", arrowFile(columns, rows));
save("apache-arrow-two-batches.arrow", arrowFile(columns, [rows[0]], [rows[1]]));
save("apache-arrow-dictionary.arrow", arrowFile([...columns, language], rows));
save("apache-arrow-no-rows.arrow", arrowFile(columns));

const table = flechette.tableFromArrays(
  { record_id: ids, vector: rows.map((row) => row.vector) },
  { types: { record_id: flechette.utf8(), vector: flechette.fixedSizeList(flechette.float32(), 3) } },
);
for (const field of table.schema.fields) field.nullable = false;
save("flechette.arrow", flechette.tableToIPC(table, { format: "file" }));

const paths = ["manifest.json", ...JSON.parse(read("manifest.json")).files.map((file) => file.path)];
const mtime = new Date(2026, 0, 1);

function streamed(makeEntry) {
  const parts = [];
  const zip = new fflate.Zip((error, part) => {
    if (error) throw error;
    parts.push(part);
  });
  for (const path of paths) {
    const entry = Object.assign(makeEntry(path), { mtime });
    zip.add(entry);
    entry.push(read(path), true);
  }
  zip.end();
  return Buffer.concat(parts);
}

save("fflate-whole.octx", fflate.zipSync(Object.fromEntries(paths.map((path) => [path, read(path)])), { mtime }));
save("fflate-streamed-deflate.octx", streamed((path) => new fflate.ZipDeflate(path, { level: 9 })));
save("fflate-streamed-store.octx", streamed((path) => new fflate.ZipPassThrough(path)));
