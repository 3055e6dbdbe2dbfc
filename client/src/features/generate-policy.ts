import { GENERATE_COMMAND, GENERATE_REQUEST, type GenerateResult } from '../../../server/src/lsp/protocol';
import { showDraft } from '../drafts';
import type { Feature } from '../feature';
import { inform, registerCommand } from '../messages';
import { chooseTarget } from '../targets';

/** A code action passes the id of its target. The palette passes nothing, and a menu passes a file. */
export const generatePolicy: Feature = ({ client }) =>
  registerCommand(GENERATE_COMMAND, 'JobNet could not generate policies', async (argument) => {
    const target = typeof argument === 'string' ? argument : await chooseTarget(client, 'Generate Network Policy');
    if (target === undefined) return;

    const { yaml, uri, notes } = await client.sendRequest<GenerateResult>(GENERATE_REQUEST, { target });
    if (yaml !== '') await showDraft(client.protocol2CodeConverter.asUri(uri), yaml);
    if (notes.length > 0) inform(notes.join(' '));
  });
