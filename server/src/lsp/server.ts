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
import { registerCharts } from './charts';
import { registerCluster } from './cluster';
import { registerCodeActions } from './code-actions';
import { registerCodeLenses } from './code-lenses';
import { registerCompletion } from './completion';
import { registerCoverage } from './coverage';
import { registerDiagnostics } from './diagnostics';
import { registerEnvironments } from './environments';
import { registerFetching } from './fetch';
import { FileSync } from './files';
import { registerGeneration } from './generate';
import { registerHover } from './hover';
import { exitOnStopSignals, guardLifecycle } from './lifecycle';
import { registerNavigation } from './navigation';
import { registerPreview } from './preview';
import { Session, type Feature } from './session';
import { hideCredentialsIn } from './writer';

const FEATURES: readonly Feature[] = [
  registerDiagnostics,
  registerCharts,
  registerFetching,
  registerCluster,
  registerEnvironments,
  registerCoverage,
  registerCodeActions,
  registerGeneration,
  registerHover,
  registerCodeLenses,
  registerNavigation,
  registerCompletion,
  registerPreview,
];

export function startServer(transport: 'stdio' | 'node-ipc'): void {
  // The library takes a stream for either end, and only exits with its input when that is a stream.
  const input = process.stdin as unknown as MessageReader;
  const [reader, writer] =
    transport === 'stdio'
      ? [input, new StreamMessageWriter(process.stdout)]
      : [new IPCMessageReader(process), new IPCMessageWriter(process)];
  const messageStrategy = guardLifecycle(writer);
  const connection = createConnection(ProposedFeatures.all, reader, hideCredentialsIn(writer), { messageStrategy });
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
