/** Starts the bundle of `main.ts` from the bytecode that the build saved, which spares V8 compiling it on every run. */
// eslint-disable-next-line no-restricted-imports -- It reads the program itself, before `sources` is loaded.
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, join } from 'node:path';
import { Script } from 'node:vm';
import { tuneCompiler } from './runtime';

type CommonJsModule = (require: NodeJS.Require, file: string, folder: string) => void;

// V8 only takes bytecode that was saved under the same flags.
tuneCompiler();

const bundle = join(__dirname, 'commands.js');

/** Any other Node finds no such file, and compiles the bundle as usual. */
export const bytecodeFile = join(__dirname, `commands-${process.version}-${process.platform}-${process.arch}.bytecode`);

export const script = new Script(`(function (require, __filename, __dirname) {${readFileSync(bundle, 'utf8')}\n})`, {
  // The name is saved with the bytecode, which must not hold a path of the machine that built it.
  filename: basename(bundle),
  cachedData: existsSync(bytecodeFile) ? readFileSync(bytecodeFile) : undefined,
});

(script.runInThisContext() as CommonJsModule)(createRequire(bundle), bundle, __dirname);
