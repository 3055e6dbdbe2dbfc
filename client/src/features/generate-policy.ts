import { posix } from 'node:path';
import { Position, workspace, type Uri } from 'vscode';
import type { LanguageClient } from 'vscode-languageclient/node';
import {
  GENERATE_COMMAND,
  GENERATE_REQUEST,
  QUESTIONS_REQUEST,
  type GenerateParams,
  type GenerateResult,
  type QuestionsResult,
} from '../../../server/src/lsp/protocol';
import { discardDraft, showBeside, showDraft } from '../drafts';
import type { Feature } from '../feature';
import { ask } from '../generate-questions';
import { inform, offer, registerCommand, reportingFailure } from '../messages';
import { Proposals } from '../proposals';
import { chooseTarget, pickAnyTarget } from '../targets';

const TITLE = 'Generate Network Policy';
const SAVE_FAILURE = 'JobNet could not finish saving the policies';

/**
 * A code action passes the id of its target. The palette passes nothing, and a menu passes a file. A second argument,
 * the ids of the boxes to tick, takes the place of the quick pick.
 */
export const generatePolicy: Feature = ({ client }) => {
  const generator = new Generator(client);
  return [
    generator.proposals,
    registerCommand(GENERATE_COMMAND, 'JobNet could not generate policies', async (argument, ticked) => {
      const target = typeof argument === 'string' ? argument : await chooseTarget(client, TITLE);
      const params =
        Array.isArray(ticked) && target !== undefined
          ? { target, ticked: ticked.map(String) }
          : await answered(client, target);
      if (params) await generator.show(params);
    }),
    workspace.onDidSaveTextDocument(({ uri }) => reportingFailure(SAVE_FAILURE, () => generator.saved(uri))),
  ];
};

async function answered(client: LanguageClient, target: string | undefined): Promise<GenerateParams | undefined> {
  if (target === undefined) return undefined;
  const asked = await client.sendRequest<QuestionsResult>(QUESTIONS_REQUEST, { target });
  const ticked = asked.questions.length > 0 ? await ask(asked) : [];
  if (ticked === 'back') return answered(client, await pickAnyTarget(client, TITLE));
  return ticked && { target, ticked };
}

class Generator {
  readonly proposals = new Proposals();
  /** What each unsaved draft was generated from, by the path that it will be saved to. */
  private readonly drafts = new Map<string, GenerateParams>();

  constructor(private readonly client: LanguageClient) {}

  async show(params: GenerateParams): Promise<void> {
    const result = await this.generate(params);
    const { review, isNew, steps, notes } = result;
    const file = this.toUri(result.uri);
    const also = steps.length > 0 ? [`It will also ${steps.join(', and ')}.`] : [];
    if (review) {
      const reviewed = this.toUri(review.uri);
      const accept = (): Promise<void> => this.apply(params);
      const proposal = await this.proposals.show(reviewed, { text: review.text, accept });
      offer(
        [
          `Apply these changes to ${posix.basename(reviewed.path)}?`,
          ...(reviewed.path === file.path ? also : []),
          ...notes,
        ].join(' '),
        SAVE_FAILURE,
        { Apply: () => this.proposals.accept(proposal), Discard: () => this.proposals.close(proposal) },
      );
    } else if (isNew) {
      const draft = await showDraft(file, result.yaml);
      this.drafts.set(draft.uri.path, params);
      offer([`Save to keep ${posix.basename(draft.uri.path)}.`, ...also, ...notes].join(' '), SAVE_FAILURE, {
        Save: async () => {
          if (!draft.isClosed) await draft.save();
        },
        Discard: () => discardDraft(draft),
      });
    } else if (steps.length > 0) {
      offer(`The policies are up to date, but JobNet has to ${steps.join(', and ')}.`, SAVE_FAILURE, {
        Apply: () => this.apply(params),
      });
    } else {
      if (result.yaml !== '') await showBeside(await workspace.openTextDocument(file));
      inform(['The policies are up to date.', ...notes].join(' '));
    }
  }

  /** Once a draft is on disk, its labels and its kustomization entry follow. */
  async saved(file: Uri): Promise<void> {
    const params = this.drafts.get(file.path);
    this.drafts.delete(file.path);
    if (params) await this.apply({ ...params, savedAs: this.client.code2ProtocolConverter.asUri(file) });
  }

  /** The edits are worked out afresh, since the user may have typed after the preview was made. */
  private async apply(params: GenerateParams): Promise<void> {
    const result = await this.generate(params);
    const edit = await this.client.protocol2CodeConverter.asWorkspaceEdit(result.edit);
    if (result.isNew) {
      edit.createFile(this.toUri(result.uri));
      edit.insert(this.toUri(result.uri), new Position(0, 0), result.yaml);
    }
    const files = edit.entries().map(([uri]) => uri);
    // Whether to save their own changes is for the user to decide.
    const unsaved = new Set(workspace.textDocuments.filter(({ isDirty }) => isDirty));
    if (!(await workspace.applyEdit(edit))) throw new Error('The editor refused the change.');
    for (const file of files) {
      const document = await workspace.openTextDocument(file);
      if (!unsaved.has(document)) await document.save();
    }
  }

  private generate(params: GenerateParams): Promise<GenerateResult> {
    return this.client.sendRequest<GenerateResult>(GENERATE_REQUEST, params);
  }

  private toUri(uri: string): Uri {
    return this.client.protocol2CodeConverter.asUri(uri);
  }
}
