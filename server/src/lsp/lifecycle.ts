/** The protocol's rules on what may be sent when, and the ways in which a server ends. */
import { constants } from 'node:os';
import {
  ErrorCodes,
  ExitNotification,
  InitializeRequest,
  Message,
  ShutdownRequest,
  type MessageStrategy,
  type MessageWriter,
  type ResponseMessage,
} from 'vscode-languageserver';

type Phase = 'new' | 'running' | 'shut down';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** By convention, a process that a signal ends has this status plus the signal's number. */
const SIGNAL_STATUS = 128;

/** Before `initialize` and after `shutdown`, it refuses requests and drops every notification but `exit`. */
export function guardLifecycle(writer: MessageWriter): MessageStrategy {
  let phase: Phase = 'new';
  return {
    handleMessage(message, handle) {
      if (Message.isRequest(message)) {
        const { jsonrpc, id, method } = message;
        const refusal: ResponseMessage = { jsonrpc, id, error: findRefusal(method, phase) };
        if (refusal.error) return writer.write(refusal);
        phase = method === ShutdownRequest.method ? 'shut down' : 'running';
      }
      const isDropped =
        Message.isNotification(message) && phase !== 'running' && message.method !== ExitNotification.method;
      return isDropped ? undefined : handle(message);
    },
  };
}

/** Exits properly on a signal, which would otherwise skip the `exit` listeners that end the server's programs. */
export function exitOnStopSignals(): void {
  for (const name of STOP_SIGNALS) process.on(name, () => process.exit(SIGNAL_STATUS + constants.signals[name]));
}

function findRefusal(method: string, phase: Phase): ResponseMessage['error'] {
  if (phase === 'shut down') return { code: ErrorCodes.InvalidRequest, message: 'The server has shut down.' };
  if (method === InitializeRequest.method)
    return phase === 'new'
      ? undefined
      : { code: ErrorCodes.InvalidRequest, message: 'The server is initialized already.' };
  return phase === 'new' ? { code: ErrorCodes.ServerNotInitialized, message: 'Send "initialize" first.' } : undefined;
}
