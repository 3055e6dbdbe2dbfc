import type { Command } from 'commander';
import { limitHeapGrowth } from './runtime';

export function addLspCommand(program: Command): void {
  program
    .command('lsp')
    .description('run the language server')
    .option('--stdio', 'talk over standard input and output (the default)')
    .option('--node-ipc', 'talk over the channel of a parent Node process')
    .option('--clientProcessId <pid>', 'exit when this process does')
    .action(async ({ nodeIpc = false }: { nodeIpc?: boolean }) => {
      limitHeapGrowth('server');
      // The server is loaded here, so that the other commands do not pay for it.
      const { startServer } = await import('../lsp/server');
      startServer(nodeIpc ? 'node-ipc' : 'stdio');
    });
}
