import {
  createConnection,
  IPCMessageReader,
  IPCMessageWriter,
  ProposedFeatures,
  StreamMessageWriter,
  type MessageReader,
  type ServerCapabilities,
} from 'vscode-languageserver/node';
import { version } from '../../../package.json';
import { charts } from './charts';
import { cluster } from './cluster';
import { codeActions } from './code-actions';
import { codeLenses } from './code-lenses';
import { completion } from './completion';
import { coverage } from './coverage';
import { diagnostics } from './diagnostics';
import { environments } from './environments';
import { fetching } from './fetch';
import { FileSync } from './files';
import { generation } from './generate';
import { hover } from './hover';
import { exitOnStopSignals, guardLifecycle } from './lifecycle';
import { navigation } from './navigation';
import { preview } from './preview';
import { Session, type Feature } from './session';
import { hidingCredentials } from './writer';

const FEATURES: readonly Feature[] = [
  diagnostics,
  charts,
  fetching,
  cluster,
  environments,
  coverage,
  codeActions,
  generation,
  hover,
  codeLenses,
  navigation,
  completion,
  preview,
];

export function startServer(transport: 'stdio' | 'node-ipc'): void {
  // The library takes a stream for either end, and only exits with its input when that is a stream.
  const input = process.stdin as unknown as MessageReader;
  const [reader, writer] =
    transport === 'stdio'
      ? [input, new StreamMessageWriter(process.stdout)]
      : [new IPCMessageReader(process), new IPCMessageWriter(process)];
  const messageStrategy = guardLifecycle(writer);
  const connection = createConnection(ProposedFeatures.all, reader, hidingCredentials(writer), { messageStrategy });
  exitOnStopSignals();
  connection.onInitialize((params) => {
    const session = new Session(connection, params);
    const files = new FileSync(session);
    connection.onInitialized(() => files.start());
    connection.onShutdown(() => session.shutDown());
    const capabilities = FEATURES.reduce<ServerCapabilities>(
      (all, feature) => ({ ...all, ...feature(session) }),
      files.capabilities,
    );
    return { capabilities, serverInfo: { name: 'JobNet', version } };
  });
  connection.listen();
}
