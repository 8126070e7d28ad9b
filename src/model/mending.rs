//! How a reply that the server refused has been changed.

/// Of a reply that may be mended: one from an OpenAPI file, or made with no file, to a generated call.
#[derive(Clone, Debug, Default)]
pub struct Mending {
    /// Equal for the requests of a tool that get one reply.
    pub key: String,
    pub is_from_file: bool,
    /// The file has given the reply as an example.
    pub is_example: bool,
    /// A change has touched that example, and not a value that was made up beside it.
    pub contradicts_example: bool,
    /// For a reader: "`/id` is added". Empty if the server has had no complaint.
    pub changes: Vec<String>,
    /// The pointers of the last changes.
    pub latest: Vec<String>,
    /// The start of the server's first error.
    pub refusal: Option<String>,
}
