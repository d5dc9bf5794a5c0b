// Loaded before the app, this appends the SDK's own record of each batch of calls to the file that TRANSCRIPT names.
import { appendFileSync } from "node:fs";
import { registerTelemetry } from "ai";

registerTelemetry({
  onStepEnd({ content, toolCalls }) {
    const batch = toolCalls.map(({ toolCallId, toolName, input }) => {
      const end = content.findLast((part) => part.toolCallId === toolCallId);
      return [toolName, input, end.type === "tool-error" ? String(end.error) : end.output];
    });
    appendFileSync(process.env.TRANSCRIPT, `${JSON.stringify(batch)}\n`);
  },
});
