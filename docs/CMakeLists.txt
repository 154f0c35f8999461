# The target `docs` builds the manual and the API reference in <build>/docs/html.
find_package(Doxygen QUIET)
if(NOT DOXYGEN_FOUND)
  add_custom_target(docs
    COMMAND ${CMAKE_COMMAND} -E echo "Doxygen is missing: run scripts/install-packages docs, then configure again"
    COMMAND ${CMAKE_COMMAND} -E false)
  return()
endif()

set(DOXYGEN_PROJECT_NAME Weft)
set(DOXYGEN_USE_MDFILE_AS_MAINPAGE ${PROJECT_SOURCE_DIR}/README.md)
set(DOXYGEN_STRIP_FROM_PATH ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR})
set(DOXYGEN_STRIP_FROM_INC_PATH ${PROJECT_SOURCE_DIR}/include)
set(DOXYGEN_IMAGE_PATH ${CMAKE_CURRENT_SOURCE_DIR}/images)
set(DOXYGEN_EXCLUDE_SYMBOLS weft::detail weft::detail::* weft::math weft::math::* CUstream_st ihipStream_t)
set(DOXYGEN_EXCLUDE_PATTERNS */kernels/host/* */kernels/math/libm.hpp */kernels/math/real.hpp)
set(DOXYGEN_JAVADOC_AUTOBRIEF YES)
set(DOXYGEN_ALWAYS_DETAILED_SEC YES)
set(DOXYGEN_DISTRIBUTE_GROUP_DOC YES)
set(DOXYGEN_GENERATE_TREEVIEW YES)
set(DOXYGEN_TREEVIEW_WIDTH 320)
set(DOXYGEN_HAVE_DOT NO)
set(DOXYGEN_QUIET YES)
set(DOXYGEN_STRIP_CODE_COMMENTS NO)
set(DOXYGEN_FILTER_PATTERNS "*.md=bash docs/for-doxygen.sh")
if(WEFT_WERROR)
  set(DOXYGEN_WARN_AS_ERROR FAIL_ON_WARNINGS)
endif()

# The macros that define elementwise functions appear as the functions that they define.
set(DOXYGEN_MACRO_EXPANSION YES)
set(DOXYGEN_EXPAND_ONLY_PREDEF YES)
set(DOXYGEN_VERBATIM_VARS DOXYGEN_PREDEFINED)
string(JOIN " " DOXYGEN_PREDEFINED
  [["WEFT_INLINE=" "WEFT_FLATTEN="]]
  [["WEFT_UNARY(name, rule)=auto name(const auto& x) {}"]]
  [["WEFT_BINARY(name, rule)=auto name(const auto& a, const auto& b) {}"]]
  [["WEFT_FUNCTION(name, arity, rule, function)=auto name(const auto&... operands) {}"]]
  [["WEFT_LAZY_FUNCTION(name, arity, rule, function)=auto name(const auto&... operands) {}"]]
  [["WEFT_REDUCTION(name)=template <class T = void> auto name(const auto& x, const auto&... options) {}"]]
  [["WEFT_UNARY_OPERATOR(symbol, name, rule)=auto name(const auto& x) {}"]]
  [["WEFT_BINARY_OPERATOR(symbol, name, rule, function)=auto name(const auto& a, const auto& b) {}"]])

find_file(WEFT_DOXYGEN_THEME doxygen-awesome.css PATH_SUFFIXES share/doxygen-awesome-css)
if(WEFT_DOXYGEN_THEME)
  set(DOXYGEN_HTML_EXTRA_STYLESHEET ${WEFT_DOXYGEN_THEME})
endif()

# The sidebar lists the pages in the order of the README's table.
file(STRINGS ${PROJECT_SOURCE_DIR}/README.md pages REGEX "^\\| \\[")
string(REGEX MATCHALL "docs/[a-z-]+\\.md" pages "${pages}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md)

doxygen_add_docs(docs
  ${PROJECT_SOURCE_DIR}/README.md ${pages} ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
