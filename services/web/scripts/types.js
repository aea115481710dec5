// Writes the API's types from the OpenAPI document, with paths relative to /api/v1.
import { readFileSync, writeFileSync } from "node:fs";
import openapiTS, { astToString } from "openapi-typescript";

const PREFIX = "/api/v1";
const document = JSON.parse(readFileSync("../../proto/schemas/openapi.json", "utf8"));
document.paths = Object.fromEntries(
  Object.entries(document.paths)
    .filter(([path]) => path.startsWith(PREFIX))
    .map(([path, item]) => [path.slice(PREFIX.length), item]),
);
const types = await openapiTS(document, { defaultNonNullable: false, emptyObjectsUnknown: true });
writeFileSync("src/api/schema.d.ts", astToString(types));
