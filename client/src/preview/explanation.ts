import { window, type QuickPickItem } from 'vscode';
import type { Choice, ExplainedConnection } from '../../../server/src/features/preview/view';
import {
  CHOICES_REQUEST,
  EXPLAIN_REQUEST,
  type ChoicesParams,
  type ChoicesResult,
  type ExplainParams,
} from '../../../server/src/lsp/preview-protocol';
import type { FeatureContext } from '../feature';
import { withoutIcons } from '../messages';
import { findCursor } from '../targets';
import { Panel } from './panel';

const END_HINT = 'a pod group, ip:ADDRESS, host:NAME or pod:NAMESPACE[:key=value,…]';

interface Prompt {
  readonly part: 'from' | 'to' | 'port';
  readonly placeholder: string;
  /** What can be typed in place of a choice. */
  readonly typed: RegExp;
}

const PROMPTS: readonly Prompt[] = [
  { part: 'from', placeholder: `Source: ${END_HINT}`, typed: /^(ip|pod):./ },
  { part: 'to', placeholder: `Destination: ${END_HINT}`, typed: /^(ip|pod):./ },
  { part: 'port', placeholder: "The destination pod's port, such as 8080 or 53/UDP", typed: /^\d/ },
];

/** Asks about one connection, and keeps its explanation up to date in a panel. */
export class ConnectionExplanation {
  readonly panel: Panel;
  private question: Partial<ExplainParams> = {};

  constructor(private readonly context: FeatureContext) {
    this.panel = new Panel(context.extension, {
      viewType: 'jobnet.explanation',
      title: 'Connection',
      load: async () => ({
        kind: 'explanation',
        connection: await context.client.sendRequest<ExplainedConnection>(EXPLAIN_REQUEST, this.question),
      }),
    });
  }

  async ask(): Promise<void> {
    const { client } = this.context;
    let question: ChoicesParams = { cursor: findCursor(client), current: this.question.current };
    for (const prompt of PROMPTS) {
      const { current, choices } = await client.sendRequest<ChoicesResult>(CHOICES_REQUEST, question);
      const answer = await promptChoice(prompt, choices);
      if (answer === undefined) return;
      question = { ...question, cursor: undefined, current, [prompt.part]: answer };
    }
    this.question = question;
    this.panel.open();
  }
}

function promptChoice(prompt: Prompt, choices: readonly Choice[]): Promise<string | undefined> {
  const listed = choices.map(({ value, description }) => ({
    value,
    label: withoutIcons(value),
    description: withoutIcons(description),
  }));
  const picker = window.createQuickPick<QuickPickItem & Choice>();
  picker.title = 'Explain Connection';
  picker.step = PROMPTS.indexOf(prompt) + 1;
  picker.totalSteps = PROMPTS.length;
  picker.placeholder = prompt.placeholder;
  picker.items = listed;
  picker.onDidChangeValue((text) => {
    const value = text.trim();
    const isNew = prompt.typed.test(value) && !listed.some((item) => item.value === value);
    const typed = isNew ? [{ value, label: value, description: '', alwaysShow: true }] : [];
    if (isNew || picker.items.length > listed.length) picker.items = [...typed, ...listed];
  });
  return new Promise<string | undefined>((resolve) => {
    picker.onDidAccept(() => picker.selectedItems[0] && resolve(picker.selectedItems[0].value));
    picker.onDidHide(() => resolve(undefined));
    picker.show();
  }).finally(() => picker.dispose());
}
