// Runs the command line with the given arguments, and saves the bytecode of all that V8 has compiled by the end.
const { writeFileSync } = require('node:fs');
const { bytecodeFile, script } = require('../../dist/cli.js');

process.on('exit', () => writeFileSync(bytecodeFile, script.createCachedData()));
