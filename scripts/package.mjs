import { packageExtension } from './lib/vsix.mjs';

await packageExtension();
