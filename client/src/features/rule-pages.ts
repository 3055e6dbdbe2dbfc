import { commands, Uri } from 'vscode';
import type { ClientFeature } from '../feature';
import { registerCommand } from '../messages';

const COMMAND = 'jobnet.openRulePage';
const RULE_PAGE = /^file:.*\/docs\/rules\/([\w-]+)\.md$/;

export const registerRulePages: ClientFeature = ({ extension }) =>
  registerCommand(COMMAND, "JobNet could not open the rule's page", async (rule) => {
    const page = Uri.joinPath(extension.extensionUri, 'docs/rules', `${String(rule)}.md`);
    await commands.executeCommand('markdown.showPreviewToSide', page);
  });

/** Parses an address from the server. A link to a rule's file would open its source, so it becomes a command link. */
export function parseServerUri(address: string): Uri {
  const rule = RULE_PAGE.exec(address)?.[1];
  return rule ? Uri.from({ scheme: 'command', path: COMMAND, query: JSON.stringify([rule]) }) : Uri.parse(address);
}
