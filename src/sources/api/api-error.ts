/** The API server refused a request, or did not answer it. */
export class ApiError extends Error {
  constructor(
    message: string,
    /** The HTTP status. Undefined if no answer came. */
    readonly status?: number,
    readonly retryAfterMs?: number,
    /** The server's own words. */
    readonly reason = '',
  ) {
    super(message);
    this.name = 'ApiError';
  }
}

export function statusOf(error: unknown): number | undefined {
  return error instanceof ApiError ? error.status : undefined;
}

/** Hides the error of JSON.parse, which quotes the text around the fault. That text may be a Secret's value. */
export function parseAnswer<T>(text: string): T {
  try {
    return JSON.parse(text) as T;
  } catch {
    throw new ApiError('the API server sent something that is not JSON');
  }
}
