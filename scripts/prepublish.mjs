// vsce runs this before it packs. It builds, and writes the pages that "vsce" in package.json names.
import './build.mjs';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { LISTED_PAGES, removeLinks } from './lib/links.mjs';
import { manifest, root } from './lib/paths.mjs';

const listing = path.join(root, 'out/listing');
mkdirSync(listing, { recursive: true });
for (const page of LISTED_PAGES) {
  const markdown = readFileSync(path.join(root, page), 'utf8');
  // An editor opens only web addresses from an extension's page, and vsce can make those only from a repository's.
  writeFileSync(path.join(listing, page), manifest.repository ? markdown : removeLinks(markdown));
}
