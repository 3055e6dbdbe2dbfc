import { LSPErrorCodes, ResponseError, type CancellationToken } from 'vscode-languageserver';
import { describeError } from '../util/words';
import type { Session } from './session';

/**
 * Serves a request that runs programs or uses the network, which an untrusted workspace may not.
 * @param refusal The clause that such a workspace gets for an answer.
 */
export function onTrustedRequest<Params>(
  { connection, options, shutdownSignal }: Session,
  method: string,
  refusal: string,
  handle: (params: Partial<Params>, signal: AbortSignal) => Promise<unknown>,
): void {
  connection.onRequest(method, async (params: Params | undefined, token: CancellationToken) => {
    const controller = new AbortController();
    token.onCancellationRequested(() => controller.abort());
    try {
      if (options.trusted !== true) throw new Error(refusal);
      return await handle(params ?? {}, AbortSignal.any([controller.signal, shutdownSignal]));
    } catch (error) {
      if (error instanceof ResponseError) throw error;
      const isCancelled = error instanceof Error && error.name === 'AbortError';
      const code = isCancelled ? LSPErrorCodes.RequestCancelled : LSPErrorCodes.RequestFailed;
      throw new ResponseError(code, `${describeError(error)}.`);
    }
  });
}
