import { Disposable, window } from 'vscode';
import type { LanguageClient } from 'vscode-languageclient/node';
import {
  GENERATE_COMMAND,
  QUESTIONS_REQUEST,
  type GenerateParams,
  type QuestionsResult,
} from '../../../server/src/lsp/protocol';
import type { ClientFeature } from '../feature';
import { askChoices } from '../generation/choices';
import { askMissingSettings } from '../generation/missing-settings';
import { APPLY_FAILURE, PolicyReview, REVIEW_VIEW_TYPE } from '../generation/review';
import { registerCommand } from '../messages';
import { chooseTarget, pickAnyTarget } from '../targets';

const TITLE = 'Generate Network Policy';

export const registerPolicyGeneration: ClientFeature = (context) => {
  const { client, extension } = context;
  const review = new PolicyReview(context);

  async function askAndReview(target: string | undefined): Promise<void> {
    const chosen = await chooseParams(client, target);
    if (!chosen) return;
    const unanswered = await review.generate(chosen);
    const answers = await askMissingSettings(unanswered.missing, extension.workspaceState);
    if (!answers) return;
    const params = { ...chosen, answers };
    await review.show(params, Object.keys(answers).length > 0 ? await review.generate(params) : unanswered);
  }

  return Disposable.from(
    review.panel,
    window.registerWebviewPanelSerializer(REVIEW_VIEW_TYPE, review),
    // A code action passes the id of its target. The palette passes nothing, and a menu passes a file. A second
    // argument, the ids of the boxes to tick, takes the place of all questions.
    registerCommand(GENERATE_COMMAND, 'JobNet could not generate policies', async (argument, ticked) => {
      const target = typeof argument === 'string' ? argument : await chooseTarget(client, TITLE);
      if (!Array.isArray(ticked) || target === undefined) return askAndReview(target);
      const params = { target, ticked: ticked.map(String) };
      await review.show(params, await review.generate(params));
    }),
    registerCommand('jobnet.acceptProposal', APPLY_FAILURE, async (source) => {
      // People press the key for Save twice, and that must not answer a question that they have yet to read.
      if (source !== 'shortcut' || !review.isAskingAgain) await review.apply();
    }),
  );
};

async function chooseParams(client: LanguageClient, target: string | undefined): Promise<GenerateParams | undefined> {
  if (target === undefined) return undefined;
  const asked = await client.sendRequest<QuestionsResult>(QUESTIONS_REQUEST, { target });
  const ticked = asked.questions.length > 0 ? await askChoices(asked) : [];
  if (ticked === 'back') return chooseParams(client, await pickAnyTarget(client, TITLE));
  return ticked && { target, ticked };
}
