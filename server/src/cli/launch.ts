/** Starts `main.ts` from the bytecode that the build saved, which spares V8 compiling it on every run. */
// eslint-disable-next-line no-restricted-imports -- It reads the program itself, before `sources` is loaded.
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { Script } from 'node:vm';
import { tuneCompiler } from './runtime';

/** The bundle of `main.ts` as the text of a function, which the build fills in. V8 would compile it if it were code. */
declare const MAIN_SOURCE: string;

type Main = (require: NodeJS.Require, file: string, folder: string) => void;

// V8 only takes bytecode that was saved under the same flags.
tuneCompiler();

/** Any other Node finds no such file, and compiles the text as usual. */
export const bytecodeFile = join(__dirname, `cli-${process.version}-${process.platform}-${process.arch}.bytecode`);

export const script = new Script(MAIN_SOURCE, {
  filename: 'jobnet',
  cachedData: existsSync(bytecodeFile) ? readFileSync(bytecodeFile) : undefined,
});

(script.runInThisContext() as Main)(createRequire(__filename), __filename, __dirname);
