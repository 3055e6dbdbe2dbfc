// The least that any tool built on `yaml` must do: read the same files, and parse them.
const { readdirSync, readFileSync } = require('node:fs');
const { parseAllDocuments } = require('yaml');

for (const name of readdirSync('.', { recursive: true })) {
  if (/\.(ya?ml|json)$/i.test(name)) parseAllDocuments(readFileSync(name, 'utf8'));
}
