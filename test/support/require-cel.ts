/** The source loads the CEL library with `require`, which before Node 20.19 and 22.12 cannot load it unbundled. */
import { createRequire } from 'node:module';
import * as exports from '@marcbachmann/cel-js';

const { cache, resolve } = createRequire(import.meta.url);
cache[resolve('@marcbachmann/cel-js')] = { exports, loaded: true } as NodeJS.Module;
