import { ViewColumn, window, type WebviewPanel, type WebviewPanelSerializer } from 'vscode';
import { GENERATE_REQUEST, type GenerateParams, type GenerateResult } from '../../../server/src/lsp/protocol';
import type { FeatureContext } from '../feature';
import { runReportingFailure, showInformation } from '../messages';
import type { Screen } from '../preview/messages';
import { Panel } from '../preview/panel';
import { applyAndSave, openChangedFiles } from './apply';

export const REVIEW_VIEW_TYPE = 'jobnet.review';
export const APPLY_FAILURE = 'JobNet could not apply the policies';

/** What the review was asked for. The change itself is worked out afresh, after a reload and at every Apply. */
const REQUEST_KEY = 'jobnet.reviewRequest';

/** The one panel in which a generated change is read, and then applied as a whole or not at all. */
export class PolicyReview implements WebviewPanelSerializer {
  readonly panel: Panel;
  private shown: { readonly params: GenerateParams; readonly result: GenerateResult } | undefined;
  private isApplying = false;

  constructor(private readonly context: FeatureContext) {
    this.panel = new Panel(context.extension, {
      viewType: REVIEW_VIEW_TYPE,
      title: 'Review Policies',
      // A diff needs width, so it opens no third column.
      column: ViewColumn.Two,
      load: () => this.reload(),
      act: async ({ type }) => {
        if (type === 'apply') await runReportingFailure(APPLY_FAILURE, () => this.apply());
        else if (type === 'discard') this.panel.dispose();
      },
    });
  }

  get isAskingAgain(): boolean {
    const { screen } = this.panel;
    return screen.kind === 'review' && screen.isAskingAgain === true;
  }

  generate(params: GenerateParams): Promise<GenerateResult> {
    return this.context.client.sendRequest<GenerateResult>(GENERATE_REQUEST, params);
  }

  /** Shows a change in place of the review that is open. */
  async show(params: GenerateParams, result: GenerateResult): Promise<void> {
    if (result.files.length === 0) return this.finishUnchanged(result);
    this.shown = { params, result };
    this.panel.show({ kind: 'review', review: result.review });
    this.panel.reveal();
    await this.context.extension.workspaceState.update(REQUEST_KEY, params);
  }

  /** Applies the change, if edits that were made meanwhile leave it as it was shown. Otherwise it asks again. */
  async apply(): Promise<void> {
    const { shown } = this;
    if (!shown || this.isApplying || !this.isShowing(shown.result)) return;
    const { client } = this.context;
    this.isApplying = true;
    try {
      await openChangedFiles(shown.result, client);
      const result = await this.generate(shown.params);
      if (!this.isShowing(shown.result)) return;
      if (result.files.length === 0) {
        await this.finishUnchanged(result);
      } else if (result.review.fingerprint === shown.result.review.fingerprint) {
        await applyAndSave(result, client);
        await this.close(result.policyUri ?? result.files[0]?.uri);
      } else {
        this.shown = { ...shown, result };
        this.panel.show({ kind: 'review', review: result.review, isAskingAgain: true });
        this.panel.reveal();
      }
    } finally {
      this.isApplying = false;
    }
  }

  deserializeWebviewPanel(panel: WebviewPanel): Promise<void> {
    this.panel.restore(panel);
    return Promise.resolve();
  }

  /** Whether a result is on show, which ends once the user has closed the review, or generated something else. */
  private isShowing({ review }: GenerateResult): boolean {
    const { screen } = this.panel;
    return screen.kind === 'review' && screen.review === review;
  }

  private async reload(): Promise<Screen> {
    const params = this.context.extension.workspaceState.get<GenerateParams>(REQUEST_KEY);
    if (!params) return { kind: 'notice', text: 'Run "JobNet: Generate Network Policy" to start a review.' };
    const result = await this.generate(params);
    if (result.files.length === 0) return { kind: 'notice', text: describeUnchanged(result) };
    this.shown = { params, result };
    return { kind: 'review', review: result.review };
  }

  private async finishUnchanged(result: GenerateResult): Promise<void> {
    await this.close(result.policyUri);
    showInformation([describeUnchanged(result), ...result.review.notes].join(' '));
  }

  /** Shows a file in place of the review. One that is visible already stays where it is. */
  private async close(file: string | undefined): Promise<void> {
    if (file !== undefined) {
      const uri = this.context.client.protocol2CodeConverter.asUri(file);
      const visible = window.visibleTextEditors.find(({ document }) => document.uri.toString() === uri.toString());
      const viewColumn = visible?.viewColumn ?? this.panel.column ?? ViewColumn.Beside;
      await window.showTextDocument(uri, { viewColumn, preview: false });
    }
    this.panel.dispose();
  }
}

function describeUnchanged({ review }: GenerateResult): string {
  return `The policies are up to date for ${review.title}.`;
}
