import { readFileSync } from 'node:fs';
import ts from 'typescript';

/**
 * Compiles the object spreads of some files to `Object.assign`. esbuild's own stand-in copies property descriptors,
 * which for `js-yaml` takes a third as long as parsing a manifest does.
 */
export const spreadAsAssign = (filter) => ({
  name: 'spread-as-assign',
  setup: ({ onLoad }) =>
    onLoad({ filter }, ({ path }) => {
      const compilerOptions = { target: ts.ScriptTarget.ES2017, module: ts.ModuleKind.Preserve };
      return { contents: ts.transpileModule(readFileSync(path, 'utf8'), { compilerOptions }).outputText };
    }),
});
